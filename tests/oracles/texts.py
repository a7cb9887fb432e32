"""Text written for these tests."""

SLOVAK = [
    "Ľubomír Šťastný sa 5. mája 1987 presťahoval do Žiliny, kde učil dejepis a zemepis.",
    "Najvyšším vrchom Slovenska je Gerlachovský štít; meria 2 655 m n. m. a leží vo Vysokých Tatrách.",
    "„Koľko ďatľov žije v tomto lese?“ spýtala sa učiteľka. Deti mlčky hľadeli na vŕbu pri potoku.",
    "V 19. storočí Ľudovít Štúr uzákonil spisovnú slovenčinu – stalo sa tak na fare v Hlbokom.",
    "Päť dĺžňov, mäkčeň, vokáň (ô) a dve bodky robia starosti každému cudzincovi.",
    "Dunaj preteká Bratislavou a tvorí časť hranice s Maďarskom. Stojí to 12,50 € alebo 7 %?",
]
AWKWARD = 'Tom\'s =SUM(1) <script>alert("x")</script> {~=#:} a\tb, "c" \\n & 100%'
