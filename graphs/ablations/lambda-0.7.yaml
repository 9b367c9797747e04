# Table 7: confidence counts for more than similarity.
extends: ../paper.yaml
nodes:
  score: {vlm_weight: 0.7}
