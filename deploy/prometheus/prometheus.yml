# Scrapes a daemon on this machine: prometheus --config.file deploy/prometheus/prometheus.yml
global:
  scrape_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: tidecast
    static_configs:
      - targets: ["127.0.0.1:9464"]
    # With http.token set:
    # authorization: {credentials_file: /etc/prometheus/tidecast-token}
