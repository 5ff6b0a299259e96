# Faults of the host, its network and the upgrade's own checks.
version: 1
rules:
  - id: disk-full
    keywords: [no space left, enough space, enough disk, enough free, insufficient disk, insufficient free, disk quota, enospc, ephemeral-storage, diskpressure, space exceeded, more space]
    pattern: 'No space left on device|not enough (?:free )?(?:disk )?space|have enough free space|insufficient (?:free )?(?:disk )?space|Disk quota exceeded|\bENOSPC\b|low on resource: ephemeral-storage|had condition: \[DiskPressure|database space exceeded|more space (?:needed )?on the \S+ filesystem'
    cause: the disk is full
    advice: 'Free space on the host, then retry the node. To see where it went, run there: df -h; df -i'
    matches:
      - 'cp: write error: No space left on device'
      - 'There is not enough space on the disk.'
      - 'Evicted: The node was low on resource: ephemeral-storage.'
    ignores:
      - 'kubelet has no disk pressure'

  - id: read-only-filesystem
    keywords: [read-only file, erofs, write protected]
    pattern: '(?:(?<what>/[^\s''":]+)[''"]?: )?Read-only file ?system|(?-i)\bEROFS\b|media is write protected'
    cause: '{what|the target} is on a read-only file system'
    advice: 'Install to a writable path, or upgrade an immutable host with its own tool. On the host, run: findmnt -O ro'
    matches:
      - "cp: can't create '/host/usr/local/bin/k3s': Read-only file system"
    ignores:
      - 'mounted /host read-only'

  - id: out-of-memory
    keywords: [oomkilled, out of memory, allocate memory, outofmemory, 'resource: memory', paging file]
    pattern: 'OOMKilled|\bout of memory\b|Cannot allocate memory|OutOfMemory|low on resource: memory|paging file is too small'
    cause: the container ran out of memory
    advice: Raise the memory limit (a LimitRange may set it) or free memory on the node, then retry the node.
    matches: [OOMKilled, 'fatal error: runtime: out of memory', 'fork: Cannot allocate memory']
    ignores: ['kubelet has sufficient memory available']

  - id: exec-format
    keywords: [exec format error, cannot execute binary, valid win32, compatible with the version of windows]
    pattern: 'exec format error|cannot execute binary file|not a valid Win32 application|not compatible with the version of Windows'
    cause: a program was built for another processor or system
    advice: Use an image built for the node's architecture, or narrow the selector by kubernetes.io/arch.
    matches: ['exec /bin/upgrade.sh: exec format error']
    ignores: ['format error in line 3']

  - id: downgrade-refused
    keywords: [is higher than, downgrad, is newer than]
    pattern: '^(?:\W*(?:Error|FATAL)\W+)?Current (?:\w+ )*?version .*?(?<have>v?\d+\.\d+\.\d+[\w+.-]*).* is (?:higher|newer) than (?:.*?(?<want>v?\d+\.\d+\.\d+[\w+.-]*))?|(?:refus\w+ to|cannot|can''t|will not) downgrade|downgrad\w+ (?:\S+ ){0,6}(?:is |are )?not (?:supported|allowed|permitted)'
    cause: 'the upgrade refuses to go back from {have|the running version} to {want|an older one}'
    advice: Retrying cannot help. Name the running version or a later one; a channel may lag behind what was installed.
    matches:
      - 'Error: Current version k3s version v1.31.3+k3s1 (6e6af988) is higher than k3s version v1.31.2+k3s1 (6da20424)'
      - 'downgrades are not supported'
    ignores:
      - 'load is higher than usual'

  - id: tls-failure
    keywords: ['x509:', 'tls: ', certificate problem, certificate_verify, certificate verify, ssl/tls]
    pattern: '(?<why>x509: [^,"]+)|(?<why>tls: (?:bad certificate|expired certificate|unknown certificate|handshake failure|first record[^,"]*))|(?<why>SSL certificate problem[^,"]*)|certificate.verify.failed|(?:trust relationship for the|Could not create) SSL/TLS secure channel'
    cause: 'a TLS connection is refused: {why|the certificate is not trusted}'
    advice: Check the CA that the client was given, the certificate's names and expiry, and the node's clock.
    matches:
      - 'Get "https://rancher.example/ping": x509: certificate signed by unknown authority'
      - 'curl: (60) SSL certificate problem: unable to get local issuer certificate'
    ignores:
      - 'tls: using certificate from /etc/ssl'

  - id: unreachable
    transient: true
    keywords: [refused, no such host, i/o timeout, no route, is unreachable, not resolve, name resolution, failure resolving, not connect to, failed to connect, unable to connect, misbehaving, handshake timeout, not be resolved]
    pattern: '(?:dial tcp (?<what>\S+?): (?:connect: )?)?(?:connection refused|i/o timeout|no route to host|network is unreachable|actively refused)|lookup (?<what>[^\s:]+).*?(?:no such host|server misbehaving)|Could not resolve (?:host:? )?(?<what>\S+)|Temporary failure (?:in name resolution|resolving)|connection to the server (?<what>\S+) was refused|Could not connect to (?<what>Rancher server)|Failed to connect to (?<what>\S+) port|Unable to connect to the (?:remote )?server|TLS handshake timeout|name could not be resolved'
    cause: '{what|a server} cannot be reached'
    advice: Check DNS, routes, proxy settings and firewalls from the node itself, and that the server is up.
    matches:
      - 'Get "https://192.0.2.1:443/api": dial tcp 192.0.2.1:443: i/o timeout'
      - 'dial tcp: lookup update.example on 192.0.2.53:53: no such host'
      - 'curl: (6) Could not resolve host: rancher.example'
      - 'The connection to the server 127.0.0.1:6443 was refused - did you specify the right host or port?'
    ignores:
      - 'Successfully tested Rancher connection.'

  # Last, because a shell also exits with 126 for a binary of the wrong format, and says so first.
  - id: access-denied
    class: posix
    keywords: [' 126']
    pattern: '\bexit(?:ed)?(?: with)?(?: exit)? (?:status|code):? 126\b'
    cause: a command was found but could not be run (exit status 126)
    advice: Check that the file is executable and that its file system is not mounted noexec.
    matches: ['running install.sh: exit status 126', 'command terminated with exit code 126']
    ignores: ['exit status 1260', 'copied 126 files']
