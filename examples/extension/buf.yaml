version: v2
modules:
  - path: proto
  # Made by `a2a-wire export --out third_party`.
  - path: third_party
