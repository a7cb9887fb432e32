from qg.cli.main import main

raise SystemExit(main())
