"""Credentials files, as an operator hands them out."""

import quarry_rl
from processes import wait_until
from serving import quarryd


def issue_file(server, folder, name, role="member"):
    flags = ["--address", server.address, "--name", name, "--role", role]
    file = folder / f"{name}.json"
    file.write_text(quarryd("credentials", "--data-dir", server.data_dir, *flags))
    return file


def connect_as(file):
    """The server takes a moment to notice a new token."""

    def attempt():
        try:
            return quarry_rl.connect(credentials=file)
        except quarry_rl.AccessError:
            return None

    return wait_until(attempt)
