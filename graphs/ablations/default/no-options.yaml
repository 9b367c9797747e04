# The search does not use the options.
extends: ../../default.yaml
nodes:
  survey: {with_options: false}
