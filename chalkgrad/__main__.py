from chalkgrad.cli import main

raise SystemExit(main())
