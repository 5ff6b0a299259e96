# Bright colours and no grey, for a dark background.
version: 1
roles:
  normal: default
  dim: default
  title: bold underline white/231
  header: bold underline
  selected: bold reverse
  key: bold cyan/51
  good: bold green/46
  active: bold cyan/51
  warning: bold yellow/226
  error: bold reverse red/196
  match: bold black/16 on yellow/226
  denied: bold white/231 on red/196
  added: bold green/46
  removed: bold red/196
  field: bold cyan/51
