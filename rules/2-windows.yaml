# Windows faults. The console fault says "Access is denied", so this file comes before the denials.
version: 1
rules:
  - id: windows-console-buffer
    keywords: [console output, readconsoleoutput, win32 internal error]
    pattern: '(?:(?<cmdlet>\w+-\w+) : )?Win32 internal error \W*Access is denied|console output buffer|\bReadConsoleOutput\b'
    cause: '{cmdlet|a cmdlet} dies drawing its progress bar over SSH; it says "Access is denied", but this is not a permissions fault'
    advice: >-
      Change no permissions. Put $ProgressPreference='SilentlyContinue' before the command, or use
      an image that already has the Containers feature.
    matches:
      - 'Install-WindowsFeature : Win32 internal error "Access is denied" 0x5 occurred while reading the console output buffer.'
      - '{"level":"error","msg":"error running","out":"Win32 internal error \"Access is denied\" 0x5 occurred\r\n"}'
    ignores:
      - 'open C:\k\config: Access is denied.'

  - id: windows-build-mismatch
    keywords: ['0xc0370101', does not match the operating system, based image is incompatible, no matching manifest for windows]
    pattern: '\b0xc0370101\b|does not match the operating system of the host|-based image is incompatible with|no matching manifest for windows/'
    cause: the image was built for another Windows build than the host runs
    advice: >-
      A retry cannot help. Rebuild the image for the host's build, or pin the workload with a
      node.kubernetes.io/windows-build selector.
    matches:
      - 'The operating system of the container does not match the operating system of the host. (0xc0370101)'
      - 'a Windows version 10.0.20348-based image is incompatible with a 10.0.17763 host'
      - 'no matching manifest for windows/amd64 10.0.17763 in the manifest list entries'
    ignores:
      - 'The virtual machine or container exited unexpectedly. (0xc0370106)'

  - id: file-in-use
    keywords: [another process, sharing_violation, '0x80070020', text file busy, resource busy, could not get lock, is locked by]
    pattern: '(?:(?<what>[^\s''"]*[\\/][^\s''"]*?)[''"]?: )?(?:Text file busy|Device or resource busy|The process cannot access the file)|being used by another process|ERROR_SHARING_VIOLATION|\b0x80070020\b|Could not get lock (?<what>\S+?)\.?(?: |$)|is locked by'
    cause: '{what|a file} is held by another process'
    advice: Find and stop the process that holds the file on the host, then retry the node.
    matches:
      - 'rename C:\k\wins.exe: The process cannot access the file because it is being used by another process.'
      - "cp: cannot create regular file '/host/usr/local/bin/k3s': Text file busy"
      - 'E: Could not get lock /var/lib/apt/lists/lock. It is held by process 812'
    ignores:
      - 'waiting for another process to start'
