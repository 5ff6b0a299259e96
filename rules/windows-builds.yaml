# Windows Server releases. The figures are from Microsoft's container compatibility pages.
#
#   tags           words in an image's tag that stand for this build
#   runs           other builds whose images this host runs under process isolation
#   same-revision  the revisions of image and host must be equal too
#   breaks         revisions at which image and host must be on the same side, with their dates
#   updates        update numbers and dates in tags, with the revision that each stands for
version: 1
windows:
  - build: 14393
    name: Server 2016
    tags: [ltsc2016, "1607", sac2016]
    same-revision: true
    breaks: {3504: February 2020}
    updates: {KB4546850: 3506}
  - {build: 16299, name: Server 1709, tags: ["1709"]}
  - build: 17134
    name: Server 1803
    tags: ["1803"]
    breaks: {1304: February 2020}
    updates: {KB4546851: 1305}
  - build: 17763
    name: Server 2019
    tags: [ltsc2019, "1809"]
    breaks: {1039: February 2020}
    updates: {KB4493509: 437, KB4534273: 973, KB4532691: 1039, KB4546852: 1040, KB4538461: 1098, "20200114": 973, "20200211": 1039}
  - build: 18362
    name: Server 1903
    tags: ["1903"]
    breaks: {657: February 2020}
    updates: {KB4546853: 658}
  - build: 18363
    name: Server 1909
    tags: ["1909"]
    breaks: {657: February 2020}
    updates: {KB4546853: 658}
  - {build: 19041, name: Server 2004, tags: ["2004"]}
  - {build: 19042, name: Server 20H2, tags: [20h2]}
  - {build: 20348, name: Server 2022, tags: [ltsc2022]}
  - {build: 25398, name: Server 23H2, tags: [23h2], runs: [20348]}
  - {build: 26100, name: Server 2025, tags: [ltsc2025], runs: [20348, 25398]}
