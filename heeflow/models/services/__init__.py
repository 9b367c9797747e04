"""Models that another program runs: a web service, a model server, ultralytics, or a VLM asked for boxes."""
