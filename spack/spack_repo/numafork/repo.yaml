repo:
  namespace: numafork
  api: v2.0
