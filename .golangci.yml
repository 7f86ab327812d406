version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, lll, noctx, rowserrcheck, unconvert, unparam]
  settings:
    gocritic:
      settings:
        ifElseChain:
          minThreshold: 3
    lll:
      line-length: 120
      tab-width: 4
    staticcheck:
      dot-import-whitelist: [github.com/prequel/prequel/internal/fixture]
  exclusions:
    rules:
      - linters: [lll] # A struct tag cannot be broken.
        source: '`\w+:"'
formatters:
  enable: [gofmt]
