# The agent alone, with no torch. Build from the repository's root, for amd64 or arm64.
FROM python:3.14-slim
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[mqtt]' \
    && rm -r /src \
    && useradd --uid 10001 --home-dir /data --create-home --groups video parkstill
USER 10001
WORKDIR /data
ENV PARKSTILL_DATA_DIR=/data
ENTRYPOINT ["parkstill-edge"]
# It serves the cameras in /etc/parkstill/site.toml: mount the folder that holds that file.
CMD ["run"]
