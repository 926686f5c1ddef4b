# Settings go in docker/.env; see docs/administration.md.
name: timberweb

# No service names its image, so each gets a tag of its own. They share every layer.
x-timberweb: &timberweb
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu, args: {TORCH_INDEX: "${TORCH_INDEX:-}"}}
  env_file: .env
  environment:
    DATABASE_URL: postgres://timberweb:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/timberweb
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379
    TIMBERWEB_TIME_ZONE: ${TIMBERWEB_TIME_ZONE:?set the time zone in docker/.env, such as Europe/Helsinki}
  volumes: [data:/data]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging {driver: local}

x-gpu: &gpu
  profiles: [gpu]
  shm_size: 2gb  # training crops pass between processes here
  build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
  deploy: {resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}}

x-patience: &patience {interval: 30s, timeout: 20s, start_period: 2m}

services:
  web:
    <<: *timberweb
    command: [start, --only, web, --only, watcher, --only, sender, --host, 0.0.0.0]
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    volumes: [data:/data, "${INCOMING:-incoming}:/incoming"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]

  worker: &worker
    <<: *timberweb
    command: [start, --only, worker]
    healthcheck:
      <<: *patience
      test: [CMD, timberweb, alive, worker]

  trainer: &trainer
    <<: *timberweb
    command: [start, --only, trainer]
    healthcheck:
      <<: *patience
      test: [CMD, timberweb, alive, trainer]

  gpu-worker:
    <<: [*gpu, *worker]

  gpu-trainer:
    <<: [*gpu, *trainer]

  postgres:
    image: postgres:15
    user: postgres
    environment:
      POSTGRES_USER: timberweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, timberweb]
      interval: 5s
      start_period: 1m
    restart: unless-stopped
    logging: *logging

  # It saves nothing, since the database knows every job.
  redis:
    image: redis:7
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in docker/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in docker/.env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped
    logging: *logging

volumes:
  data:
  incoming:
  postgres:
