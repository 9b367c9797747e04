# Saved in format 1. It must go on opening as it is: do not regenerate it.
format_version: 1
preset: scripted
start: score
max_steps: 50
on_limit: answer
nodes:
  detect:
    op: Detect
    min_entities: 3
    max_entities: 32
    min_score: 0.0
    max_depth: 4
    prompted: false
    next:
      many: embed
      few: merge
  embed:
    op: Embed
    source: crop
    next: cluster
  cluster:
    op: Cluster
    k: 4
    place_weight: 0.0
    seed: 0
    next: merge
  merge:
    op: Merge
    max_share: 0.9
    next: residual
  residual:
    op: Residual
    masked: true
    max_share: 0.9
    next: score
  score:
    op: Score
    vlm_weight: 0.5
    prompt: 'Question: {question}

      Could you answer the question based on the available visual information? Answer Yes or No.'
    text: '{target}'
    scale: probability
    next: gate
  gate:
    op: Gate
    threshold: 0.5
    order: depth-first
    min_side: 64
    next:
      answer: answer
      descend: detect
      backtrack: backtrack
  backtrack:
    op: Backtrack
    next:
      resume: detect
      exhausted: answer
  answer:
    op: Answer
    prompt: '{question}'
    choice_prompt: '{question}

      {options}

      Answer with the option''s letter from the given choices directly.'
    max_tokens: 96
    overview: false
    full_detail: false
models:
  detector:
    role: detector
    use: scripted
  encoder:
    role: encoder
    use: scripted
  vlm:
    role: vlm
    use: scripted
