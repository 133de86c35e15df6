ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install.sh scripts/
RUN ["/bin/bash", "-ec", "source scripts/install.sh; install_build_tools; install_packages dpkg-dev file"]
COPY . .
ARG CCACHE_DIR=/var/cache/ccache
RUN --mount=type=cache,target=/var/cache/ccache \
    cmake -G Ninja -B build -DQUARRY_TESTS=OFF \
    && cmake --build build --parallel "$(nproc)" --target quarryd quarry \
    && cpack --config build/CPackConfig.cmake -B /packages -D CPACK_COMPONENTS_ALL=programs \
    && mv /packages/quarry_*.deb /packages/quarry.deb

FROM ${BASE}
LABEL org.opencontainers.image.title="Quarry" \
      org.opencontainers.image.description="Hosts reinforcement-learning environments and learners" \
      org.opencontainers.image.licenses="Apache-2.0"
RUN --mount=type=bind,from=build,source=/packages,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/quarry.deb \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && groupadd --gid 65532 quarry \
    && useradd --no-log-init --uid 65532 --gid quarry --home-dir /var/lib/quarry quarry \
    && install -d -o quarry -g quarry -m 0700 /var/lib/quarry \
    && install -d -o quarry -g quarry -m 0750 /var/lib/quarry-shared

# Beyond loopback, every listener demands TLS and a token. Docker kills ten seconds after SIGTERM.
ENV QUARRY_LISTEN=0.0.0.0:50051 \
    QUARRY_METRICS_LISTEN=0.0.0.0:9464 \
    QUARRY_WEB_LISTEN=0.0.0.0:8080 \
    QUARRY_DATA_DIR=/var/lib/quarry \
    QUARRY_MONITOR_DIR=/var/lib/quarry-shared \
    QUARRY_STOP_TIMEOUT=9s
USER 65532:65532
WORKDIR /var/lib/quarry
VOLUME ["/var/lib/quarry", "/var/lib/quarry-shared"]
EXPOSE 50051 8080 9464
# The second try is for QUARRY_INSECURE, which has no credentials.
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
    CMD ["/bin/sh", "-c", "quarry --credentials \"$QUARRY_MONITOR_DIR/credentials.json\" health || quarry --server \"localhost:${QUARRY_LISTEN##*:}\" health"]
ENTRYPOINT ["quarryd"]
