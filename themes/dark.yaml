# For a dark terminal background.
version: 1
roles:
  normal: default
  dim: default/245
  title: bold cyan/81
  header: bold default/250
  selected: reverse
  key: bold cyan/81
  good: green/114
  active: cyan/75
  warning: yellow/221
  error: bold red/203
  match: bold yellow/229 on black/58
  denied: bold white/231 on red/160
  added: green/114
  removed: red/203
  field: blue/110
