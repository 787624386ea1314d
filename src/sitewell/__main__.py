from sitewell.cli import main

raise SystemExit(main())
