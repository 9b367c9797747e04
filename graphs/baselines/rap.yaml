# Retrieval-Augmented Perception (Wang et al., 2025), with its authors' settings for LLaVA-OneVision.
# The preset's encoder stands in for their retriever, which needs remote code.
start: tiles
max_steps: 200
on_limit: answer
nodes:
  tiles:    {op: RapTiles, side: 448, small_side: 112, large_from: 4000, next: retrieve}
  retrieve: {op: Similarity, scale: cosine, next: root}
  root:     {op: RapRoot, next: confidence}
  confidence:
    op: Confidence
    prompt: |-
      Question: {question}
      {options}
      Could you answer the question based on the available visual information? Answer Yes or No.
    next: rank
  rank:     {op: RapRank, bias: 0.2, next: pop}
  pop:      {op: Backtrack, next: {resume: stop, exhausted: answer}}
  stop:
    op: RapStop
    threshold: 1.3    # on the scale 2 P(Yes) - 1
    drops: [0.1, 0.1, 0.2]
    pops_per_level: 5
    extra_pops: 5
    max_pops: 200
    next: {stop: answer, prune: prune, leaf: pop}
  prune:    {op: RapPrune, keep: [0.25, 0.5, 0.75], next: confidence}
  answer:   {op: Answer, full_detail: true, max_tokens: 256}
