# The search ignores a stated place, such as "on the left".
extends: ../../default.yaml
nodes:
  survey: {place_weight: 0}
