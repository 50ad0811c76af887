apiVersion: 1
providers:
  - name: plyodds
    type: file
    options: {path: /etc/grafana/provisioning/dashboards}
