# A factory on one machine with four GPUs: two for the teacher, one for the student and one for training.
name: funicular

x-funicular: &funicular
  build:
    context: ../..
    dockerfile: infra/deploy/Dockerfile
  image: funicular
  init: true
  restart: on-failure # a run that reaches its limit exits with code 0, and is not restarted
  stop_grace_period: 90s # time for in-flight events to finish
  volumes:
    - data:/data
  environment:
    FUNICULAR_KAFKA: kafka:9092
    FUNICULAR_KAFKA_PARTITIONS: "12"
    FUNICULAR_STUDENT: http://student:8000/v1#${STUDENT:-Qwen/Qwen3-1.7B}
    FUNICULAR_TEACHER: http://teacher:8000/v1
    FUNICULAR_TRAINING_STUDENT_BASE: ${STUDENT:-Qwen/Qwen3-1.7B}
    FUNICULAR_ROWS: ${ROWS:-}
    FUNICULAR_MAX_TOKENS: ${MAX_TOKENS:-}
    FUNICULAR_MONITORING_HOST: 0.0.0.0 # within the Compose network; the port is not published
    FUNICULAR_MONITORING_PORT: "9464"
    HF_TOKEN: ${HF_TOKEN:-}

x-ready: &ready
  test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]
  interval: 15s
  start_period: 5m

x-vllm: &vllm
  image: vllm/vllm-openai:v0.36.0
  restart: unless-stopped
  ipc: host
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
    interval: 15s
    start_period: 1h # the first start downloads the weights

services:
  kafka:
    image: apache/kafka:4.3.2
    restart: unless-stopped
    volumes:
      - kafka:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_OFFSETS_RETENTION_MINUTES: "52560000" # keep the committed offsets of a stopped factory
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 30s
      start_period: 1m

  teacher:
    <<: *vllm
    # A parser for the wrong format returns empty content, so qwen3 is the default only for the default teacher.
    command: >-
      ${TEACHER:-Qwen/Qwen3-32B --reasoning-parser=qwen3} --tensor-parallel-size=2 --max-model-len=auto
      ${TEACHER_ARGS:-}
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
    volumes:
      - weights:/root/.cache/huggingface
    gpus:
      - { driver: nvidia, device_ids: ["0", "1"] }

  student:
    <<: *vllm
    command: >-
      ${STUDENT:-Qwen/Qwen3-1.7B --reasoning-parser=qwen3} --enable-lora --max-lora-rank=64 --max-loras=2
      --max-model-len=auto ${STUDENT_ARGS:-}
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_ALLOW_RUNTIME_LORA_UPDATING: "1"
    volumes:
      - weights:/root/.cache/huggingface
      - data:/data:ro # a promoted adapter is loaded from the path that the trainer saved it at
    gpus:
      - { driver: nvidia, device_ids: ["2"] }

  # The stages that have one active worker.
  steering:
    <<: *funicular
    command: [run, --stages, "steer,screen,sink", --log-json]
    healthcheck: *ready
    depends_on:
      kafka: { condition: service_healthy }
      student: { condition: service_healthy }
      teacher: { condition: service_healthy }

  # The stages that scale, up to the number of partitions.
  worker:
    <<: *funicular
    command: [run, --stages, "down,up,verify,rank,solve,route", --log-json]
    healthcheck: *ready
    deploy:
      replicas: ${WORKERS:-3}
    depends_on:
      steering: { condition: service_healthy }

  trainer:
    <<: *funicular
    build:
      context: ../..
      dockerfile: infra/deploy/Dockerfile
      target: trainer
    image: funicular-trainer
    command: [train, student, --every, "${TRAIN_EVERY:-6h}", --log-json]
    shm_size: 8gb
    gpus:
      - { driver: nvidia, device_ids: ["3"] }
    depends_on:
      steering: { condition: service_healthy }

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/funicular.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/funicular.yaml:ro
      - ./grafana/funicular.json:/etc/grafana/dashboards/funicular.json:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  grafana:
  kafka:
  prometheus:
  weights:
