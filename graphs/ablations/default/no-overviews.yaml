# Without Tile's coarser grids.
extends: ../../default.yaml
nodes:
  tile: {overviews: []}
