# docker compose up --detach --wait                        the server alone
# VIDEOS=/my/videos docker compose run --rm colorstrip     a report on a folder (an absolute path)
name: colorstrip

services:
  elasticsearch:
    image: elasticsearch:8.19.21
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false" # so the port must stay on loopback
      # The defaults are shares of the disk, and would refuse to work on one that videos have filled.
      cluster.routing.allocation.disk.watermark.low: 300mb
      cluster.routing.allocation.disk.watermark.high: 200mb
      cluster.routing.allocation.disk.watermark.flood_stage: 100mb
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:9200:9200
    volumes:
      - store:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=4s"]
      interval: 10s
      timeout: 5s
      start_period: 2m
    restart: unless-stopped

  colorstrip:
    profiles: [tools]
    build: .
    # Paths are stored with their host, and a container's own name changes with every run.
    hostname: colorstrip-container
    environment:
      COLORSTRIP_STORE: http://elasticsearch:9200/films
    volumes:
      - type: bind
        source: ${VIDEOS:-/videos}
        target: ${VIDEOS:-/videos} # the same path, so that reports name real files
        read_only: true
        bind:
          create_host_path: false
    command: [report, "${VIDEOS:-/videos}"]
    depends_on:
      elasticsearch:
        condition: service_healthy

volumes:
  store:
