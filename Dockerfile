FROM python:3.14-slim
COPY pyproject.toml README.md LICENSE /source/
COPY colorstrip /source/colorstrip
COPY es_mappings /source/es_mappings
RUN pip install --no-cache-dir /source && rm -r /source
ENTRYPOINT ["colorstrip"]
