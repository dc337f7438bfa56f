# The portal on PostgreSQL and S3 storage. Settings come from .env: see docs/deployment.md.
name: scrapeqc

x-s3-login: &s3-login
  AWS_ACCESS_KEY_ID: scrapeqc-s3-login # the log hides this text wherever it stands
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it in .env}

x-portal: &portal
  build: .
  init: true # reaps what a killed worker leaves behind
  restart: unless-stopped
  env_file: .env
  environment:
    <<: *s3-login
    AWS_DEFAULT_REGION: us-east-1
    DATABASE_URL: postgres://scrapeqc:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/scrapeqc
    SCRAPEQC_S3_ENDPOINT: http://s3:8333
    SCRAPEQC_SECRET_KEY: ${SCRAPEQC_SECRET_KEY:?set it in .env}
    SCRAPEQC_STORAGE_URL: s3://scrapeqc
    SCRAPEQC_URL: ${SCRAPEQC_URL:-http://localhost:8000}
  depends_on:
    postgres:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully

services:
  web:
    <<: *portal
    command: [serve, --only, web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - backups:/backups

  workers:
    <<: *portal
    command: [serve, --only, workers]
    healthcheck:
      disable: true # they have no port; the web's /readyz watches them

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: scrapeqc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    command: [postgres, -c, max_connections=300]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=scrapeqc]
      interval: 5s
      start_period: 1m
    volumes:
      - postgres:/var/lib/postgresql/data

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    environment: *s3-login
    # Only S3 asks for a login, so the other parts listen inside the container alone.
    command:
      - server
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    volumes:
      - s3:/data

  # Waits for the storage, and makes the bucket on the first start.
  bucket:
    <<: *portal
    restart: "no"
    depends_on: [s3]
    healthcheck:
      disable: true
    entrypoint: [python, -c]
    command:
      - |
        import os, boto3, botocore.config
        patient = botocore.config.Config(retries={"mode": "standard", "max_attempts": 15})
        s3 = boto3.client("s3", endpoint_url=os.environ["SCRAPEQC_S3_ENDPOINT"], config=patient)
        if not s3.list_buckets()["Buckets"]:
            s3.create_bucket(Bucket="scrapeqc")

volumes:
  backups:
  postgres:
  s3:
