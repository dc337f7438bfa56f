FROM python:3.13-slim-trixie AS build
COPY . /source
# As constraints, the pins apply to what the portal needs and bring in no tool of development.
RUN python -m venv /opt/scrapeqc \
    && /opt/scrapeqc/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source

FROM python:3.13-slim-trixie
# The client has pg_dump and pg_restore, for backups of PostgreSQL up to version 17.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home scrapeqc \
    && install -d -o scrapeqc -g scrapeqc -m 700 /data /backups
COPY --from=build /opt/scrapeqc /opt/scrapeqc
ENV PATH=/opt/scrapeqc/bin:$PATH SCRAPEQC_HOME=/data SCRAPEQC_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m --timeout=10s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["scrapeqc-portal"]
CMD ["serve", "--host", "0.0.0.0"]
