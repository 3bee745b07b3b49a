- insert:
    - id: agentlife-bundle
      name: dsh-agentlife
