extends: paper.yaml
