"""Everything that qg writes for people and other programs: quizzes, data sets, reports and pictures."""
