# The API, the workers and the scheduler. Build from the repository's root.
FROM python:3.14-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[server]' \
    && rm -r /src \
    && useradd --uid 10001 --home-dir /data --create-home parkstill
USER 10001
WORKDIR /data
ENV PARKSTILL_DATA_DIR=/data PARKSTILL_CACHE_DIR=/data/cache PARKSTILL_HOST=0.0.0.0
EXPOSE 8000
ENTRYPOINT ["parkstill"]
CMD ["serve"]
