# No colour. Also used where the terminal has none, or NO_COLOR is set.
version: 1
roles:
  normal: default
  dim: default
  title: bold
  header: bold underline
  selected: reverse
  key: bold
  good: default
  active: default
  warning: bold
  error: bold
  match: underline
  denied: bold reverse
  added: bold
  removed: default
  field: default
