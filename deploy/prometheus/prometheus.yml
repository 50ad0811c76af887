global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: plyodds
    # By DNS, so that every replica of a service is found.
    dns_sd_configs:
      - names: [ingest, engine, engine-gpu, pricer, simulator, market, dashboard]
        type: A
        port: 8400
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
