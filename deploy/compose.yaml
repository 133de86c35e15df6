# The server, Prometheus and Grafana. `--profile hunt` adds a game with four hunters.
name: quarry

x-locked-down: &locked-down
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-hunt-member: &hunt-member
  <<: *locked-down
  profiles: [hunt]
  image: quarry:local
  pull_policy: never
  healthcheck: {disable: true}

x-hunter: &hunter
  <<: *hunt-member
  entrypoint: [/hunt/play]
  restart: unless-stopped
  depends_on:
    hunt-setup: {condition: service_completed_successfully}

services:
  quarryd:
    <<: *locked-down
    build: ..
    image: quarry:local
    restart: unless-stopped
    environment:
      QUARRY_WEB_HOST: ${QUARRY_WEB_HOST:-localhost}
    ports:
      - ${QUARRY_PUBLISH:-127.0.0.1}:50051:50051
      - ${QUARRY_PUBLISH:-127.0.0.1}:8080:8080
    volumes:
      - data:/var/lib/quarry
      - monitor:/var/lib/quarry-shared

  prometheus:
    <<: *locked-down
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    depends_on:
      quarryd: {condition: service_healthy}
    # The server's group may read the watch token.
    group_add: ["65532"]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - monitor:/var/lib/quarry-shared:ro
      - prometheus:/prometheus

  grafana:
    <<: *locked-down
    image: docker.io/grafana/grafana:12.1.0
    restart: unless-stopped
    depends_on: [prometheus]
    # Anyone on this machine may look, and nobody can sign in with the default password.
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/learning.json
    ports: ["127.0.0.1:3000:3000"]
    tmpfs: [/tmp]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

  hunt-setup:
    <<: *hunt-member
    entrypoint: [/hunt/setup]
    depends_on:
      quarryd: {condition: service_healthy}
    tmpfs: [/tmp]
    volumes: ["./hunt:/hunt:ro", "data:/var/lib/quarry", "seats:/var/lib/quarry-shared"]

  hunter-0:
    <<: *hunter
    command: [hunter_0]
    volumes: ["./hunt:/hunt:ro", "hunter-0:/var/lib/quarry", "seats:/var/lib/quarry-shared:ro"]
  hunter-1:
    <<: *hunter
    command: [hunter_1]
    volumes: ["./hunt:/hunt:ro", "hunter-1:/var/lib/quarry", "seats:/var/lib/quarry-shared:ro"]
  hunter-2:
    <<: *hunter
    command: [hunter_2]
    volumes: ["./hunt:/hunt:ro", "hunter-2:/var/lib/quarry", "seats:/var/lib/quarry-shared:ro"]
  hunter-3:
    <<: *hunter
    command: [hunter_3]
    volumes: ["./hunt:/hunt:ro", "hunter-3:/var/lib/quarry", "seats:/var/lib/quarry-shared:ro"]

volumes:
  data:
  monitor:
  prometheus:
  grafana:
  seats:
  hunter-0:
  hunter-1:
  hunter-2:
  hunter-3:
