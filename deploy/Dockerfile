# Bookworm's Stockfish is 15.1, which the model was fitted on.
FROM python:3.11.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends stockfish \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --home-dir /var/lib/plyodds plyodds \
    && install -d -o plyodds /opt/plyodds-compiled

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src && rm -rf /src

USER plyodds
WORKDIR /var/lib/plyodds
# In the image and not on the volume, so that no new container or upgrade waits for it.
ENV PLYODDS_COMPILED=/opt/plyodds-compiled
RUN plyodds compile
ENTRYPOINT ["plyodds"]
