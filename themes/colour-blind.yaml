# Blue against orange, never red against green.
version: 1
roles:
  normal: default
  dim: default/245
  title: bold default/255
  header: bold default/250
  selected: reverse
  key: bold cyan/117
  good: blue/39
  active: cyan/153
  warning: yellow/227
  error: bold magenta/208
  match: black/16 on cyan/117
  denied: bold black/16 on yellow/208
  added: blue/39
  removed: magenta/208
  field: cyan/117
