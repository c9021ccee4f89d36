CUES = {
    "opener": """
        ^oui | ^d'accord | ^et | ^mais | ^maintenant | ^bon | ^bonjour | ^salut | ^peux-tu | ^au fait | ^s'il te plaît
    """,
    "chore": """
        continuer | continuons | reprends | reprenons | vas-y | oui | merci | d'accord | s'il te plaît | s'il vous plaît
        bonjour | salut
    """,
    "assent": "^oui | ^d'accord | ^merci",
    "task": """
        ^ajoute* | ^implémente* | ^corrige* | ^écris | ^crée* | ^répare* | ^supprime* | ^remplace* | ^fais | il faut
        je veux | je voudrais | j'aimerais
    """,
    "standing": """
        jamais | ^toujours | utilise toujours | lance toujours | écris toujours | faut toujours | désormais | dorénavant
        à partir de maintenant | à l'avenir | ^souviens-toi | ^retiens | en aucun cas | interdit
    """,
    "forbid": """
        jamais | ne touche pas | n'utilise pas | ne modifie pas | ne change pas | ne fais pas | ne pas | ^évite
        interdit | en aucun cas
    """,
    "preference": "je préfère | nous préférons | ^garde",
    "wish": "devrait | doit | doivent | assure-toi | au lieu de",
    "choice": "^utilise | ^utilisez | utilisons | on utilise | on va utiliser | on part sur | partons sur | ^prends",
    "reversal": """
        ^non | finalement | plutôt | à la place | au lieu de | changé d'avis | tout compte fait | tu peux maintenant
    """,
    "general": "aucun* | rien | tous | toutes | chaque | partout | dans ce projet",
    "hedge": "peut-être | je pense | je crois | pas besoin",
    "once": "pour l'instant | pour le moment | cette fois | aujourd'hui | pas encore",
    "shift": "^maintenant | autre chose | autre sujet | nouvelle tâche | passons à",
    "request": "s'il te plaît | s'il vous plaît | peux-tu | pourrais-tu | ^pourquoi",
    "paste": "voici | suivant* | sortie | erreur* | ci-dessous",
    "errand": "^lance | ^mets à jour | ^ouvre | ^réponds",
    "workflow": "branche | journal des modifications",
    "upkeep": "commite* | pousse | fusionne*",
    "sharing": "pousse | poussé",
    "later": "plus tard | demain | prochaine fois",
    "announce": "^laisse-moi | ^laissez-moi | ^je vais",
    "step": """
        prochaine étape | prochaines étapes | étape suivante | il reste | reste à | pas encore | à faire
        il faut encore
    """,
    "offer": "veux-tu | voulez-vous | souhaitez-vous | dois-je | tu veux que | lequel | laquelle",
    "options": "possibilités | solutions possibles",
    "proposal": "je pourrais | on pourrait | je recommande | je propose",
    "pleasantry": "n'hésite* | besoin d'autre chose",
    "done": "terminé* | corrigé* | ajouté* | implémenté* | créé* | supprimé* | mis à jour | c'est fait",
    "green": "tests passent | tests sont verts",
    "decision": "décidé | j'ai choisi | volontairement | n'a pas fonctionné | n'a pas marché | abandonné*",
    "decisions": "décisions",
    "contrast": "au lieu de | plutôt que",
    "cause": "parce que | parce qu'* | à cause de | la cause | puisque",
    "constraint": "seulement | uniquement | par défaut | nécessite",
    "trouble": "erreur* | échou* | échec | cassé* | plante",
    "lingering": "problème connu | échoue toujours",
    "verification": "vérification",
    "manual": "manuel* | à la main",
    "background": "contexte | objectif",
    "passing": "actuellement | pour l'instant | pour le moment",
    "filler": "résumé | c'est fait | terminé | tu as raison | parfait | voici | compris",
    "routine": "tests passent | commité | poussé",
    "anaphor": "^cela | ^ça | ^ceci | ^c'est",
    "link": "^mais | ^donc | ^cependant | ^ensuite | ^sinon",
    "pointer": "ça | cela | ceci | ici",
    "neutral": "je ne sais pas | aucune erreur | marche jamais | fonctionne jamais | n'ai jamais | toujours pas",
}

GRAMMAR = """
ai au aux avec c ce cela ces cette dans de des du elle en est et il j je l la le les leur maintenant mais n ne nous ou
oui par pas peux pour qu que qui sa se sont sur te tu un une vous à ça été être
"""
