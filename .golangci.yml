version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, lll, noctx, rowserrcheck, unconvert, unparam]
  settings:
    depguard: # The layers of docs/architecture.md.
      rules:
        engine: # It knows no server.
          files: ["${base-path}/engine/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/handlers
            - pkg: github.com/prequel/prequel/internal
            - pkg: github.com/prequel/prequel/store
            - pkg: github.com/prequel/prequel/templates
            - pkg: github.com/prequel/prequel/web
            - pkg: database/sql
            - pkg: net/http
        learning: # It knows no reader of files, and no question or result file.
          files: ["${base-path}/engine/{assimilate,forecast,smc}/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/engine/forecasting
            - pkg: github.com/prequel/prequel/engine/ingest
        store: # It knows no service.
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/handlers
            - pkg: github.com/prequel/prequel/internal
            - pkg: github.com/prequel/prequel/templates
            - pkg: github.com/prequel/prequel/web
        migrations: # They are frozen, so they run no live query.
          files: ["${base-path}/store/upgrade/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/store$
        services: # They know no route or page.
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!${base-path}/internal/fixture/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/handlers
            - pkg: github.com/prequel/prequel/templates
            - pkg: github.com/prequel/prequel/web
        templates: # They show view structs.
          files: ["${base-path}/templates/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/engine/assimilate
            - pkg: github.com/prequel/prequel/handlers
            - pkg: github.com/prequel/prequel/internal/alert
            - pkg: github.com/prequel/prequel/internal/catalog
            - pkg: github.com/prequel/prequel/internal/source
            - pkg: github.com/prequel/prequel/store
        handlers: # They call services.
          files: ["${base-path}/handlers/**", "!$test"]
          deny:
            - pkg: github.com/prequel/prequel/internal/cli
            - pkg: github.com/prequel/prequel/internal/worker
            - pkg: github.com/prequel/prequel/web
            - pkg: database/sql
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
