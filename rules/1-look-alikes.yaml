# Lines that read like a fault and are none. A match here cancels any other rule's.
version: 1
rules:
  - id: harmless
    pattern: 'PermissionDenied: \(:\) \[Set-E|ExecutionPolicyOverride'
    matches:
      - '    + CategoryInfo          : PermissionDenied: (:) [Set-ExecutionPolicy], SecurityException'
    ignores:
      - '    + CategoryInfo          : PermissionDenied: (C:\k:String) [Remove-Item], IOException'

  - id: harmless
    pattern: 'would violate PodSecurity|\bpermissive=1\b'
    matches:
      - 'Warning: would violate PodSecurity "restricted:latest": privileged'
      - 'avc:  denied  { write } for pid=7 comm="cp" tclass=file permissive=1'
    ignores:
      - 'avc:  denied  { write } for pid=7 comm="cp" tclass=file permissive=0'

  - id: harmless
    pattern: '\((?:ignored|ignoring|non-fatal)\)|[,;] (?:ignored|ignoring)\.?$'
    matches:
      - 'chcon: failed to change context: Operation not permitted (ignored)'
    ignores:
      - 'chcon: failed to change context: Operation not permitted'
