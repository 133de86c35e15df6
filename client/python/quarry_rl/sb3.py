"""Many copies of a hosted environment for Stable-Baselines3, which this module needs installed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv as BaseVecEnv

from quarry_rl.errors import InvalidArgumentError
from quarry_rl.vector_env import Infos, VectorEnv


class VecEnv(BaseVecEnv):  # type: ignore[misc,unused-ignore]
    """`Client.make_sb3` makes these. The copies share their attributes and reset options."""

    def __init__(self, envs: VectorEnv) -> None:
        self._envs = envs
        self._actions: Any = None
        self._masks: Any = None
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        if any(options != self._options[0] for options in self._options):
            raise InvalidArgumentError("set_options must give every copy the same options")
        observations, infos = self._envs.reset(seed=self._seeds, options=self._options[0])
        self.reset_infos = self._split(infos)
        self._masks = infos.get("action_mask")
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[np.float32], NDArray[np.bool_], list[Infos]]:
        observations, rewards, terminated, truncated, merged = self._envs.step(self._actions)
        self._masks = merged.get("action_mask")
        final_observations = merged.pop("final_obs", ())
        final_infos = merged.pop("final_info", {})
        infos = self._split(merged)
        for info, timed_out in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = timed_out
        dones = terminated | truncated
        for copy in np.flatnonzero(dones).tolist():
            self.reset_infos[copy] = _row(merged, copy)
            infos[copy] |= _row(final_infos, copy)
            infos[copy]["terminal_observation"] = final_observations[copy]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> list[Any]:
        return list(self._envs.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "action_masks" and self._masks is not None:
            return [self._masks[copy].copy for copy in self._get_indices(indices)]
        single = f"single_{attr_name}"
        value = getattr(self._envs, single if hasattr(self._envs, single) else attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"cannot set {attr_name} on a server; pass options to make_sb3")

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> list[Any]:
        """Only `action_masks`, which sb3-contrib's MaskablePPO calls, can be called by copy."""
        if method_name != "action_masks":
            raise AttributeError(f"a copy on a server has no method {method_name} to call")
        return [method() for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _split(self, infos: Infos) -> list[Infos]:
        if all(name.startswith("_") for name in infos):
            return [{} for _ in range(self.num_envs)]
        return [_row(infos, copy) for copy in range(self.num_envs)]


def _row(infos: Infos, copy: int) -> Infos:
    return {
        name: column[copy]
        for name, column in infos.items()
        if not name.startswith("_") and infos[f"_{name}"][copy]
    }
