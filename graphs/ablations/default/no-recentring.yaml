# Windows stay where their tile proposed them.
extends: ../../default.yaml
nodes:
  close_in: {recentre: false}
