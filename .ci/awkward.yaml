# Text that HTML, LaTeX, spreadsheets and manifests would take for their own.
name: 'a <b> & 50% #1'
description: </title><script>console.error("ran")</script><img src="http://127.0.0.1:9/x.png"> $x_1$ \input{x}
authors:
  - {name: Author 1, orcid: 0000-0000-0000-0001, affiliation: A & B}
  - <b>The group</b>
license: CC-BY-4.0
citation: {text: '"><script>console.error("ran")</script>', doi: 10.5555/12345678}
stages:
  <i>corpus & 100%:
    kind: sample
    description: <iframe src="http://127.0.0.1:9/"></iframe>
    model: {name: ising, beta: 0.44}
    size: 4
    snapshots: 1024
    each: {stream: ['</text><script>console.error("ran")</script>', '=1+1 \input{x} $_^~ é']}
  observables: {kind: observe, from: <i>corpus & 100%}
  note:
    kind: script
    files: [awkward.yaml]
    run: 'cd "$OUT"; echo 1 > "100% é #?.txt"; echo 2 > "ends in a space "; echo 3 > "$(printf "two\nlines")"'
