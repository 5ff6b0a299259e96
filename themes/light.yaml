# For a light terminal background.
version: 1
roles:
  normal: default
  dim: default/242
  title: bold blue/25
  header: bold default/238
  selected: reverse
  key: bold blue/25
  good: green/28
  active: blue/26
  warning: magenta/130
  error: bold red/160
  match: black/16 on yellow/222
  denied: bold white/231 on red/160
  added: green/28
  removed: red/160
  field: blue/24
