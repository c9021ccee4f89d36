CUES = {
    "opener": "^ja | ^bitte | ^und | ^aber | ^jetzt | ^übrigens | ^gut | ^hallo | ^kannst du | ^außerdem",
    "chore": """
        weiter | weitermachen | mach weiter | fortfahren | ja | danke | bitte | nochmal | passt | committe* | pushe*
        hallo
    """,
    "assent": "^ja | ^genau | ^danke | ^einverstanden",
    "task": """
        ^füge | ^implementiere | ^behebe | ^schreibe | ^schreib | ^erstelle | ^baue | ^bau | ^repariere | ^entferne
        ^ändere | wir brauchen | ich möchte | ich brauche
    """,
    "standing": """
        ^immer | bitte immer | verwende immer | benutze immer | nutze immer | schreibe immer | führe immer | niemals
        nie | ab jetzt | ab sofort | von nun an | in zukunft | künftig | merk dir | merke dir | ^denk daran
        auf keinen fall | grundsätzlich
    """,
    "forbid": """
        niemals | nie | auf keinen fall | bitte nicht | bitte keine | ^vermeide | darf nicht | dürfen nicht
        verwende kein* | benutze kein* | finger weg
    """,
    "preference": "ich bevorzuge | wir bevorzugen | ^behalte | wir verwenden",
    "wish": "sollte | sollten | soll | muss | müssen | stelle sicher | anstatt",
    "choice": "^verwende | ^benutze | ^nutze | ^nimm | wir nehmen | nehmen wir | wir bleiben bei | wir nutzen",
    "reversal": "^nein | doch | doch lieber | stattdessen | nicht mehr | anders überlegt | darfst jetzt",
    "general": "alle | jede* | überall | nirgends | in diesem projekt",
    "hedge": "vielleicht | ich glaube | ich denke | eventuell | ^wenn | ^falls",
    "once": "vorerst | diesmal | dieses mal | heute | erstmal | noch nicht | im moment",
    "shift": "^jetzt | ^als nächstes | anderes thema | neue aufgabe | etwas anderes",
    "request": "bitte | kannst du | könntest du | ^warum",
    "paste": "hier ist | folgende* | ausgabe | fehler* | nachricht",
    "errand": "^führe | ^aktualisiere | ^öffne | ^lösche",
    "workflow": "doku* | testfälle",
    "upkeep": "committe* | pushe* | mergen",
    "sharing": "pushe* | gepusht",
    "later": "später | verschoben | morgen | nächstes mal",
    "announce": "^lass mich | ^ich werde | ^ich schaue | ^ich prüfe | ^ich sehe mir",
    "step": """
        nächster schritt | nächste schritte | ^als nächstes | noch offen | fehlt noch | steht noch aus | noch nicht
        muss noch | müssen noch | bleibt noch
    """,
    "offer": "soll ich | möchtest du | möchten sie | willst du | welche*",
    "options": "optionen | möglichkeiten | varianten | vorschlag",
    "proposal": "ich könnte | wir könnten | ich empfehle | ich würde",
    "pleasantry": "sonst noch | noch etwas | sag bescheid",
    "done": """
        erledigt | fertig | behoben | hinzugefügt | implementiert | erstellt | entfernt | aktualisiert | umgesetzt
    """,
    "green": "tests bestehen | tests sind grün | tests laufen durch | tests bestanden",
    "decision": "entschieden | absichtlich | bewusst | verworfen | hat nicht funktioniert | funktionierte nicht",
    "decisions": "entscheidungen",
    "contrast": "anstatt | statt | nicht mehr",
    "cause": "weil | ursache | wegen | deshalb | daher",
    "constraint": "nur | standardmäßig | wichtig | hinweis | erfordert",
    "trouble": "fehler* | fehlgeschlagen | schlägt fehl | kaputt | absturz | stürzt",
    "lingering": "bekanntes problem | schlägt weiterhin fehl",
    "verification": "überprüfung | verifikation",
    "manual": "manuell* | von hand",
    "background": "kontext | ziel | hintergrund",
    "passing": "derzeit | momentan | bisher | nicht committet",
    "filler": "zusammenfassung | erledigt | fertig | änderungen | du hast recht | perfekt | verstanden",
    "routine": "tests bestehen | tests sind grün | committet | gepusht",
    "anaphor": "^dies | ^das ist | ^damit | ^dadurch | ^es",
    "link": "^aber | ^deshalb | ^daher | ^dann | ^allerdings",
    "pointer": "dies* | hier | dort | das hier",
    "neutral": "weiß nicht | keine fehler | funktioniert nie | noch nie | immer noch | immer wieder",
}

GRAMMAR = """
aber als auch auf aus bei bitte da das dass dem den der des die doch du durch ein eine einem einen einer es für habe
haben ich im ist ja jetzt kann kannst mal mir mit nach nein nicht noch nur oder sich sie sind um und uns vom von wenn
werden wie wir wird wurde zu zum zur über
"""
