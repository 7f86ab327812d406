version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, noctx, rowserrcheck, unconvert, unparam]
  settings:
    gocritic:
      settings:
        ifElseChain:
          minThreshold: 3
    staticcheck:
      dot-import-whitelist: [github.com/prequel/prequel/internal/fixture]
formatters:
  enable: [gofmt]
