from ruleshift.cli import main

main()
