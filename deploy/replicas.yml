# Two of every service that can have them. Only one could publish a port, so none does:
#   docker compose -f docker-compose.yml -f deploy/replicas.yml up
# Events are then given by `plyodds event add`.

services:
  ingest:
    command: service ingest --port 8400 --added-only
    ports: !reset []
    scale: 2
  engine:
    scale: 2
  pricer:
    ports: !reset []
    scale: 2
  simulator:
    ports: !reset []
    scale: 2
  market:
    command: service market --port 8400 --added-only
    ports: !reset []
    scale: 2
