# ZoomEye (Shen et al., 2024), with its authors' settings for LLaVA-OneVision. Thresholds are on the scale 2 P(Yes) - 1.
start: tree
max_steps: 500    # the method has no such limit: its falling threshold ends a search long before
on_limit: gather
nodes:
  tree:     {op: ZoomTree, side: 384, margin: 1.2, max_depth: 5, full_detail: false, next: cues}
  cues:     {op: ZoomCues, next: shortcut}
  shortcut: {op: ZoomShortcut, threshold: 0.6, next: {search: each, skip: gather}}
  each:     {op: ForEach, body: survey, next: gather}

  # Once for each cue: a survey for "all ..." cues, else a best-first search from the whole image.
  survey:   {op: ZoomSurvey, threshold: 0.6, depth: 2, next: {all: done, one: stop}}
  stop:
    op: ZoomStop
    threshold: 0.6
    floor: 0
    drops: [0.1, 0.1, 0.2]
    pops_per_level: 3
    extra_pops: 2
    next: {stop: done, split: split, leaf: pop}
  split:    {op: ZoomSplit, next: rank}
  rank:     {op: ZoomRank, bias: 0.6, next: pop}
  pop:      {op: Backtrack, next: {resume: stop, exhausted: done}}

  gather:   {op: ZoomGather, next: answer}
  answer:   {op: Answer, full_detail: true, max_tokens: 256}
