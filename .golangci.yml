version: "2"
run:
  build-tags: [gms_pure_go]
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign, depguard]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      # Imports point down: cmd, vfs, migrate, engine, catalog, tables, backends, settings, batch.
      rules:
        batch:
          files: ["${base-path}/batch/**", "!$test"]
          list-mode: lax
          allow: [ccvfs/batch]
          deny: [{pkg: ccvfs/}]
        settings:
          files: ["${base-path}/settings/**", "!$test"]
          list-mode: lax
          allow: [ccvfs/batch, ccvfs/settings]
          deny: [{pkg: ccvfs/}]
        backends:
          files: ["${base-path}/backends/**", "!$test"]
          list-mode: lax
          allow: [ccvfs/batch, ccvfs/settings, ccvfs/backends, ccvfs/testkit]
          deny: [{pkg: ccvfs/}, {pkg: github.com/dolthub}]
        tables:
          files: ["${base-path}/tables/**", "!$test"]
          deny: [{pkg: ccvfs/backends/}, {pkg: ccvfs/catalog}, {pkg: ccvfs/engine}, {pkg: ccvfs/migrate}, {pkg: ccvfs/vfs}, {pkg: github.com/dolthub}]
        catalog:
          files: ["${base-path}/catalog/**", "!$test"]
          deny: [{pkg: ccvfs/engine}, {pkg: ccvfs/migrate}, {pkg: ccvfs/vfs}, {pkg: github.com/dolthub}]
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          deny: [{pkg: ccvfs/migrate}, {pkg: ccvfs/vfs}]
        migrate:
          files: ["${base-path}/migrate/**", "!$test"]
          deny: [{pkg: ccvfs/vfs}]
