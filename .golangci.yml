version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    revive:
      rules:
        - {name: exported}
        - {name: package-comments}
        - {name: unused-parameter}
        - {name: var-naming}
    staticcheck:
      dot-import-whitelist: [github.com/mmcloughlin/avo/build, github.com/mmcloughlin/avo/operand]
formatters:
  enable: [gofmt]
