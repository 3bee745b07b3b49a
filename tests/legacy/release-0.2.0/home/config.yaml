learning:
  rules: false
backup:
  enabled: false
