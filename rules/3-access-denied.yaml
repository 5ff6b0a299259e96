# "Access denied" in its spellings. The narrower classes come first, since they quote the wider ones.
version: 1
rules:
  - id: access-denied
    class: rbac
    keywords: [is forbidden]
    pattern: 'is forbidden: User \W*(?<who>[^"\\ ]+)\W* cannot (?<what>\w+ (?:resource|path) "[^"]*"(?: in API group "[^"]+")?|\w+ \S+)'
    cause: 'RBAC denies access: {who} cannot {what}'
    advice: Grant that verb to the account in its Role or ClusterRole; the next attempt then passes.
    matches:
      - 'pods "a" is forbidden: User "system:serviceaccount:up:up" cannot delete resource "pods" in API group ""'
      - 'time="2025-01-01T00:00:00Z" level=error msg="nodes is forbidden: User \"x\" cannot list resource \"nodes\""'
      - 'E0522 15:08:33.123456       1 reflector.go:1] leases is forbidden: User "x" cannot get resource "leases"'
    ignores:
      - 'pods "a" is forbidden: exceeded quota: compute'
      - 'spec.kubeadmConfigSpec.clusterConfiguration: Forbidden: cannot be modified'

  # Only in logs: a Job's own Events say the same, and more is known of them.
  - id: pod-refused
    scope: .
    keywords: [violates podsecurity, security context constraint, denied the request]
    pattern: 'is forbidden: (?<why>violates PodSecurity \S+?"|unable to validate against any security context constraint)|(?:Error creating|FailedCreate).*(?<why>admission webhook \S+ denied the request)'
    cause: 'admission refuses to make the pod: {why}'
    advice: Exempt the upgrade's namespace or account from that policy. The Job's FailedCreate event has the details.
    matches:
      - 'pods "a" is forbidden: violates PodSecurity "baseline:latest": host namespaces'
      - 'pods "a-" is forbidden: unable to validate against any security context constraint: []'
      - 'Error creating: admission webhook "policy.example" denied the request: privileged'
    ignores:
      - 'error when evicting pods/"vm": admission webhook "evict.example" denied the request: evacuation'

  - id: access-denied
    class: selinux
    keywords: ['avc:']
    pattern: 'avc: denied \{ (?<what>[^}]*?) \}(?:.*?comm="(?<who>[^"]*)")?.*\bpermissive=0'
    cause: 'SELinux denies {who|a process} the permission {what}'
    advice: 'Mend the label or the policy. On the host, run: ausearch -m avc -ts recent'
    matches:
      - 'type=1400 audit(1.2:3): avc:  denied  { write } for  pid=7 comm="cp" permissive=0'
    ignores:
      - 'type=AVC avc:  denied  { write } for  pid=7 comm="cp" permissive=1'
      - 'type=AVC avc:  denied  { write } for  pid=7 comm="cp"'

  - id: access-denied
    class: ssh
    keywords: [ssh authentication, unable to authenticate, '(publickey']
    pattern: 'SSH authentication failed|ssh: .*unable to authenticate|Permission denied \(publickey'
    cause: the host refuses the SSH key
    advice: The private key and the host's authorised key or user data disagree; make them match.
    matches:
      - 'unable to connect to Windows VM: SSH authentication failed'
      - 'ssh: handshake failed: ssh: unable to authenticate, attempted methods [none publickey]'
      - 'core@192.0.2.4: Permission denied (publickey,gssapi-keyex).'
    ignores:
      - 'SSH authentication succeeded'

  - id: access-denied
    class: cloud
    keywords: [accessdenied, unauthorizedoperation, authfailure, authorizationfailed, have authorization, 'error 403', permission_denied, nopermission, operation was denied, not authorized to perform]
    pattern: '(?:User: (?<who>\S+) )?is not authorized to perform:? (?<what>\S+)|does not have authorization to perform action \W(?<what>[^''"]+)|(?-i)\b(?:AccessDenied(?:Exception)?|UnauthorizedOperation|AuthFailure|AuthorizationFailed|PERMISSION_DENIED|NoPermission)\b(?!.*(?:authorized to perform: |perform action))|googleapi: Error 403|Permission to perform this operation was denied'
    cause: 'the provider denies {who|these credentials} {what|the operation}'
    advice: Give the provider's credentials the missing permission, or renew them.
    matches:
      - 'UnauthorizedOperation: You are not authorized to perform this operation.'
      - 'AccessDenied: User: arn:aws:iam::1:user/capa is not authorized to perform: iam:PassRole on resource'
      - "Code=AuthorizationFailed The client does not have authorization to perform action 'Microsoft.Compute/write'"
      - 'AuthFailure: AWS was not able to validate the provided access credentials'
      - 'googleapi: Error 403: Required permission'
      - 'ServerFaultCode: Permission to perform this operation was denied.'
      - 'rpc error: PERMISSION_DENIED'
      - 'ServerFaultCode: NoPermission'
    ignores:
      - 'metric accessdenied_total is 0'

  - id: access-denied
    class: registry
    keywords: [pull access denied, insufficient_scope, 401 unauthorized, 403 forbidden, authentication required, resource is denied, basic auth cred]
    pattern: 'pull access denied|insufficient_scope|\b40(?:1 Unauthorized|3 Forbidden)\b|unauthorized: authentication required|requested access to the resource is denied|no basic auth credentials'
    cause: a registry or download server denies access
    advice: Check the pull secret or credentials, and the spelling of the repository, which gets the same answer.
    matches:
      - 'pull access denied, repository does not exist or may require authorization'
      - 'server message: insufficient_scope: authorization failed'
      - 'unexpected status from HEAD request: 401 Unauthorized'
      - 'failed to fetch anonymous token: unexpected status: 403 Forbidden'
      - 'unauthorized: authentication required'
      - 'denied: requested access to the resource is denied'
      - 'no basic auth credentials'
    ignores:
      - 'copied 403 files'

  - id: access-denied
    class: windows
    keywords: [denied, '0x80070005', '0xc0000022', '2147024891', '2147942405', '3221225506', '1073741790', '0x5', winerror, win32 error, failed 5, error 5 has, '1314', '740', '10013', unauthorizedaccess, registry access, scripts is disabled, privilege, elevation, wsaeacces, forbidden by its access]
    pattern: >-
      (?x) (?:(?<what>[a-z]:[\\/][^:"']*)["']?:\ )?Access\s+is\s+denied
      | Access\s+to\s+the\s+path\s+\W(?<what>[^'"]*)\W\s+is\s+denied
      | \b(?:ERROR_ACCESS_DENIED|E_ACCESSDENIED|STATUS_ACCESS_DENIED|0x80070005|0xC0000022|2147024891|2147942405|3221225506|1073741790)\b
      | \bWinError\ 5\b | \bFAILED\ 5\b:? (?=\s*$|\ Access) | System\ error\ 5\ has\ occurred
      | \bWin32\ error(?:\ code)?:?\ 5\b | \berror(?:\ code)?[:=]?\ ?\(?0x5\b
      | \b(?:WinError|(?-i:FAILED)|error(?:\ code)?:?)\ (?:1314|740|10013)\b(?![.,]?\d)
      | UnauthorizedAccessException | :\ PermissionDenied:\ \((?:[^:]|:\)\ \[[\w-]*\])
      | Requested\ registry\ access\ is\ not\ allowed | running\ scripts\ is\ disabled\ on\ this\ system
      | ERROR_PRIVILEGE_NOT_HELD | required\ privilege\ is\ not\ held | ERROR_ELEVATION_REQUIRED
      | operation\ requires\ elevation | WSAEACCES | forbidden\ by\ its\ access\ permissions
    cause: 'Access is denied to {what|a file, key or service}'
    advice: Run as an account that has the right, which for a host upgrade is NT AUTHORITY\SYSTEM, or mend the ACL.
    matches:
      - 'FATA[2025-05-22T15:02:05Z] could not decode config: open c:/etc/rancher/wins/config: Access is denied. '
      - "Remove-Item : Access to the path 'C:\\k\\kubelet.exe' is denied."
      - 'hcs::CreateComputeSystem: HRESULT 0x80070005'
      - 'process exited with -2147024891'
      - 'NTSTATUS 0xC0000022'
      - 'PermissionError: [WinError 5]'
      - '[SC] OpenService FAILED 5:'
      - 'System error 5 has occurred.'
      - 'OpenSCManager: Win32 error 5'
      - 'CreateFile failed with error 0x5'
      - 'System error 1314 has occurred.'
      - 'OSError: [WinError 740]'
      - 'socket error 10013'
      - 'System.UnauthorizedAccessException was thrown'
      - '    + CategoryInfo          : PermissionDenied: (C:\k:String) [Remove-Item], IOException'
      - 'Requested registry access is not allowed.'
      - 'install.ps1 cannot be loaded because running scripts is disabled on this system.'
      - 'A required privilege is not held by the client.'
      - 'The requested operation requires elevation.'
      - 'bind: An attempt was made to access a socket in a way forbidden by its access permissions.'
    ignores:
      - '    + CategoryInfo          : PermissionDenied: (:) [Set-ExecutionPolicy], SecurityException'
      - 'INFO: Setting restricted ACL on C:\etc\rancher\wins directory'
      - 'main.go:12 +0x5a5 digest 0x800700051'
      - 'privilege check failed 5 times'
      - 'CreateFile failed with error 0x50'
      - 'main.run(0x5, 0xc000123)'
      - '    + CategoryInfo          : PermissionDenied: (:)'

  # Accented letters are matched loosely, since a console's code page may spell them in any way.
  - id: access-denied
    class: windows
    keywords: [verweigert, s refus, denegado, negato, negado, geweigerd, odmowa, nekad, byl ode, engellendi, тказано, 拒否, 拒绝, 被拒, 거부]
    pattern: >-
      Zugriff (?:auf .* )?(?:wurde )?verweigert|Acc(?:[^\x00-\x7f]{1,4}|[e?])s refus(?!ed)|Acceso denegado|Accesso negato|Acesso negado|Toegang geweigerd|Odmowa
      dost.{1,3}pu|tkomst nekad|stup byl odep|Eri.{1,3}im engellendi|тказано в доступе|アクセスが拒否されました|拒绝访问|存取被拒|액세스가
      거부되었습니다
    cause: Access is denied, in the host's language
    advice: Run as an account that has the right, which for a host upgrade is NT AUTHORITY\SYSTEM, or mend the ACL.
    matches:
      [Zugriff verweigert, Accès refusé., Acceso denegado., Accesso negato., Acesso negado., Toegang geweigerd.,
       Odmowa dostępu., Åtkomst nekad., Přístup byl odepřen., Erişim engellendi., Отказано в доступе.,
       アクセスが拒否されました。, 拒绝访问。, 存取被拒。, 액세스가 거부되었습니다.]
    ignores: [Zugriff gewährt, connection refused, access refused]

  # The same words in code pages 866, 1251, 932, 936, 950 and 949, which YAML cannot hold as samples.
  - id: access-denied
    class: windows
    keywords: ['\xe2\xaa\xa0', '\xf2\xea\xe0', '\x82\xaa\x8b', '\xbe\xdc\xbe', '\xa6\x73\xa8', '\xbe\xd7\xbc']
    pattern: >-
      (?x-i) \xe2\xaa\xa0\xa7\xa0\xad\xae\x20\xa2\x20\xa4\xae\xe1\xe2\xe3\xaf\xa5
      | \xf2\xea\xe0\xe7\xe0\xed\xee\x20\xe2\x20\xe4\xee\xf1\xf2\xf3\xef\xe5
      | \x82\xaa\x8b\x91\x94\xdb\x82\xb3\x82\xea\x82\xdc\x82\xb5\x82\xbd
      | \xbe\xdc\xbe\xf8\xb7\xc3\xce\xca
      | \xa6\x73\xa8\xfa\xb3\x51\xa9\xda
      | \xbe\xd7\xbc\xbc\xbd\xba\xb0\xa1\x20\xb0\xc5\xba\xce
    cause: Access is denied, in the host's language
    advice: Run as an account that has the right, which for a host upgrade is NT AUTHORITY\SYSTEM, or mend the ACL.
    ignores: [plain text]

  - id: access-denied
    class: posix
    keywords: [permission denied, operation not permitted, access denied, eacces, eperm]
    pattern: '(?:(?<what>/[^\s''":]+)[''"]?: )?(?:Permission denied|Operation not permitted|\bAccess denied)|(?-i)\b(?:EACCES|EPERM)\b'
    cause: 'Permission denied for {what|an operation on the host}'
    advice: >-
      The container lacks a privilege, or the file's mode, a noexec mount or SELinux forbids it.
      Check its securityContext; on the host, run: ausearch -m avc -ts recent
    matches:
      - "touch: cannot touch '/host/var/lib/x.skip': Permission denied"
      - 'open /host/proc/1/cmdline: permission denied'
      - 'chroot: cannot change root directory: Operation not permitted'
      - 'Error: EACCES, mkdir'
      - 'Failed to restart k3s.service: Access denied'
    ignores:
      - 'drain not permitted'
      - 'machine deletion restricted'
